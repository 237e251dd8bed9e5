"""Where a served model comes from and its labels go: a state folder, or a worker."""
