# Sources for "ctimill collect". Each has a url, and may have a name, a type
# (company, team, individual or forum), and links, next and match.
#
# The addresses are from DOGESEC's list awesome_threat_intel_blogs (CC BY 4.0)
# as of October 2025. Whether each still answers has not been checked.

- name: AhnLab ASEC
  type: company
  url: https://asec.ahnlab.com/en/feed/

- name: Bitdefender Labs
  type: company
  url: https://www.bitdefender.com/blog/api/rss/labs/

- name: Check Point Research
  type: company
  url: https://research.checkpoint.com/feed/

- name: ESET
  type: company
  url: https://www.welivesecurity.com/en/rss/feed/

- name: Huntress
  type: company
  url: https://www.huntress.com/blog/rss.xml

- name: Kaspersky Securelist
  type: company
  url: https://securelist.com/feed/

- name: Mandiant
  type: company
  url: https://www.mandiant.com/resources/blog/rss.xml

- name: Microsoft Security
  type: company
  url: https://www.microsoft.com/security/blog/feed/

- name: Proofpoint
  type: company
  url: https://www.proofpoint.com/us/rss.xml

- name: Recorded Future
  type: company
  url: https://www.recordedfuture.com/feed

- name: Red Canary
  type: company
  url: https://redcanary.com/feed/

- name: Sekoia
  type: company
  url: https://blog.sekoia.io/category/research-threat-intelligence/feed/

- name: SentinelLabs
  type: company
  url: https://www.sentinelone.com/labs/feed/

- name: Sophos
  type: company
  url: https://news.sophos.com/en-us/category/threat-research/feed/

- name: Volexity
  type: company
  url: https://www.volexity.com/blog/feed/

- name: Cisco Talos
  type: team
  url: http://feeds.feedburner.com/feedburner/Talos

- name: Unit 42
  type: team
  url: http://feeds.feedburner.com/Unit42

- name: CISA
  type: team
  url: https://www.cisa.gov/cybersecurity-advisories/all.xml

- name: Citizen Lab
  type: team
  url: https://citizenlab.ca/feed/

- name: Curated Intelligence
  type: team
  url: https://www.curatedintel.org/feeds/posts/default

- name: JPCERT/CC
  type: team
  url: https://blogs.jpcert.or.jp/en/atom.xml

- name: Lab52
  type: team
  url: https://lab52.io/blog/feed/

- name: nao_sec
  type: team
  url: https://nao-sec.org/feed

- name: The DFIR Report
  type: team
  url: https://thedfirreport.com/feed/

- name: 0xToxin
  type: individual
  url: https://0xtoxin.github.io/feed.xml

- name: Blaze's Security Blog
  type: individual
  url: https://bartblaze.blogspot.com/feeds/posts/default

- name: BushidoToken
  type: individual
  url: https://blog.bushidotoken.net/feeds/posts/default

- name: n1ght-w0lf
  type: individual
  url: https://n1ght-w0lf.github.io/feed

- name: SANS Internet Storm Center
  type: forum
  url: https://isc.sans.edu/rssfeed_full.xml
