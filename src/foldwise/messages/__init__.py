"""Every sentence that foldwise says, each under a kind, and the one place where kind and values become text."""
