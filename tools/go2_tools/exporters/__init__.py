"""`go2 export`: a bundle as one graph, or as the folder that another project loads."""
