url: ${BASE_URL}/index.html
name: check and uncheck act only when the state is wrong
steps:
  - check: Email
  - uncheck: Post
  - check: Daily
  - check: Tracking
  - assertText: { id: log, equals: "got:" }
  - uncheck: Email
  - uncheck: Email
  - check: Post
  - check: Post
  - check: Weekly
  - check: Backups
  - check: Backups
  - uncheck: Tracking
  - assertVisible: { role: switch, checked: true }
  - assertCount: { role: checkbox, checked: true, count: 1 }
  - assertText: { id: log, equals: "got: email post weekly slow custom" }
