<rss version="2.0"><channel><item><title>A new loader</title><link>page.html</link></item></channel></rss>
