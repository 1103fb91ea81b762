"""Code that makes results. Nothing here is trusted: `verifier` judges what it makes."""
