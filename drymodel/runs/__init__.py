"""Write, find and read run folders."""
