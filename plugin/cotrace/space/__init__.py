"""Views of the traces, the distance kernel, k-medoids and the silhouette."""
