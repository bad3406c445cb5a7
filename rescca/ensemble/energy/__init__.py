"""Tables of one number per frame, as simulators write them, and how their rows meet frames."""
