"""The models that give the numbers of the textbooks."""
