"""The stages that jobs share, and the one chain through them."""
