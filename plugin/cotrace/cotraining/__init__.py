"""Co-training and consensus (Appice and Malerba)."""
