name: notes
profile: notes
config-version: 2
