"""The metrics, and the evidence that held-out predictions give about each."""
