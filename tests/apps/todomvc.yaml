name: TodoMVC
url: ${BASE_URL}/examples/${BUILD}/
steps:
  - fill: { placeholder: "What needs to be done?", value: Buy milk }
  - press: Enter
  - fill: { placeholder: "What needs to be done?", value: Walk dog }
  - press: Enter
  - check: { role: checkbox, within: { role: listitem, text: Buy milk } }
  - assertVisible: 1 item left
  - tap: Active
  - assertNotVisible: Buy milk
  - tap: All
  - assertVisible: Buy milk
  - tap: Clear completed
  - assertNotVisible: Buy milk
  - assertVisible: Walk dog
