"""Model files and the folders of checkpoints that hold them."""
