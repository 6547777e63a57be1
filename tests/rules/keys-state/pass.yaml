url: ${BASE_URL}/index.html
name: enabled, checked, focused and selected follow the live state
steps:
  - tap: { text: Apply, enabled: true }
  - assertCount: { role: button, text: Apply, enabled: false, count: 3 }
  - tap: { role: checkbox, checked: true }
  # The checked attribute is still in the markup; the state is not.
  - assertCount: { role: checkbox, checked: false, count: 2 }
  - tap: { role: switch, checked: false }
  - tap: { role: switch, checked: true }
  - tap: { role: tab, selected: true }
  - tap: { role: tab, selected: false }
  - tap: { role: textbox, label: First }
  - assertText: { role: textbox, focused: true, equals: one }
  - press: Tab
  - assertText: { role: textbox, focused: true, equals: two }
  - press: Tab
  - assertText: { role: textbox, focused: true, equals: three }
  - assertCount: { role: textbox, focused: false, count: 2 }
  - assertText: { id: log, equals: "got: enabled was-on switch-off switch-on current-tab other-tab" }
