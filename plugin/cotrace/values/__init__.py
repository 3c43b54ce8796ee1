"""What text means: the one reader of numbers and the one reader of times, for every format."""
