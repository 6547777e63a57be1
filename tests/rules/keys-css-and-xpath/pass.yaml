url: ${BASE_URL}/index.html
name: css and xpath select visible elements and combine with other keys
steps:
  - tap: { css: "#goods > li:first-child button" }
  - tap: { css: '[data-sku="b 2"] .buy' }
  - tap: { css: .buy, text: Order }
  - tap: { css: .more }
  - tap: { css: button.inner }
  - tap: { xpath: "//li[span='Desk']/button" }
  - tap: { xpath: "//button[@class='more']" }
  - tap: { xpath: //li/button, text: Order }
  - assertCount: { css: .buy, count: 3 }
  - assertCount: { xpath: //li, count: 3 }
  - assertNotVisible: { css: .gone }
  - assertNotVisible: { xpath: "//span[.='Rug']" }
  - assertText: { id: log, equals: "got: lamp desk sofa more shadow desk more sofa" }
