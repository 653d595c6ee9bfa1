"""Leave in a page's tree what a reader could see, as plain HTML. It starts at `pipeline`."""
