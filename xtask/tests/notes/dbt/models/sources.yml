version: 2

sources:
  - name: app
    tables: [{name: notes}, {name: drafts}, {name: drafts_view}]
