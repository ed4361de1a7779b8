"""Models: the forms in which values are held. A model and its weights make a policy."""
