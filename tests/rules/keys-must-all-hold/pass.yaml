url: ${BASE_URL}/index.html
name: Every key must hold, and text beside role or id looks at the contents
steps:
  - tap: { role: button, id: go, text: Continue }
  - tap: { role: listitem, text: Owner }
  - tap: { role: listitem, text: Bob }
  - tap: { id: plan, text: Ten seats }
  - tap: { role: button, text: Dismiss }
  - tap: { role: textbox, text: Invite by email }
  - assertVisible: { role: alert, text: Card declined }
  - assertNotVisible: { role: link, text: Cancel }
  - assertNotVisible: { id: stay, text: Cancel }
  - assertText: { id: log, equals: "got: all ada bob team name placeholder" }
