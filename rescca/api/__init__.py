"""What a script or a notebook calls: keywords to the functions that the workflow's jobs call."""
