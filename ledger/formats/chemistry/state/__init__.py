"""The files of states and of the upper bounds that they prove. docs/bounds.md specifies them."""
