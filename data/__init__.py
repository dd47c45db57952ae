"""Example tables and studies. This folder installs as bootjack.examples, where the demo finds them."""
