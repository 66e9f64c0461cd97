"""Turn a finished run into figures, a page and documents."""
