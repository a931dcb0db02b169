"""The deployment's side of builds: contracts, projects, delivery and previews."""
