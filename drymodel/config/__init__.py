"""The experiment file, validated."""
