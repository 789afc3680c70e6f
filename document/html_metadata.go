package document

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// pageMetadata returns what the markup of a page says of it: its meta
// elements, its JSON-LD and its title.
func pageMetadata(page *html.Node, address string) Document {
	said := map[string]string{} // the first value under each name
	say := func(name, value string) {
		if name = strings.ToLower(name); said[name] == "" {
			said[name] = oneLine(value[:min(len(value), 2000)])
		}
	}
	var headings []string
	titled, sinceTitle := false, 0 // a time element soon after the title is in the byline
	for e := range page.Descendants() {
		if titled {
			sinceTitle++
		}
		switch {
		case e.Type == html.CommentNode && strings.HasPrefix(e.Data, " saved from url=("):
			_, saved, _ := strings.Cut(e.Data, ")")
			say("saved", saved)
		case e.Namespace != "":
		case e.DataAtom == atom.Meta:
			say(cmp.Or(attr(e, "property"), attr(e, "name"), attr(e, "itemprop")), attr(e, "content"))
		case e.DataAtom == atom.Link && attr(e, "rel") == "canonical":
			say("canonical", attr(e, "href"))
		case e.DataAtom == atom.Title:
			say("<title>", textOf(e))
		case (e.DataAtom == atom.H1 || e.DataAtom == atom.H2 || e.DataAtom == atom.H3) && len(headings) < 50:
			headings, titled = append(headings, textOf(e)), titled || e.DataAtom == atom.H1
		case attr(e, "itemprop") == "datePublished":
			say("datePublished", cmp.Or(attr(e, "datetime"), attr(e, "content"), attr(e, "title"), textOf(e)))
		case e.DataAtom == atom.Time && titled && sinceTitle < 100:
			say("<time>", attr(e, "datetime"))
		case e.DataAtom == atom.Script && attr(e, "type") == "application/ld+json" && e.FirstChild != nil && len(e.FirstChild.Data) < 1<<20:
			var data any
			if json.Unmarshal([]byte(e.FirstChild.Data), &data) == nil {
				linkedData(data, say)
			}
		}
	}
	meta := Document{Format: HTML, URL: address}
	for _, name := range []string{"canonical", "og:url", "saved"} {
		if u, err := url.Parse(said[name]); meta.URL == "" && err == nil && strings.HasPrefix(u.Scheme, "http") && strings.Contains(u.Host, ".") {
			meta.URL = said[name]
		}
	}
	for _, name := range []string{"article:published_time", "datepublished", "citation_publication_date", "dcterms.issued", "dc.date.issued", "dc.date",
		"dcterms.date", "publishdate", "publish_date", "publish-date", "pubdate", "date", "<time>"} {
		if date, err := ParseDate(said[name]); meta.Date.IsZero() && err == nil && date.Year() > 1990 {
			meta.Date = date
		}
	}
	title, site := splitTitle(cmp.Or(said["og:title"], said["headline"], said["<title>"]), said["og:site_name"], headings)
	if _, suffix := splitTitle(said["<title>"], "", []string{title}); site == "" {
		site = suffix
	}
	meta.Title, meta.Publisher = title, cmp.Or(said["og:site_name"], said["publisher"], said["dc.publisher"], site)
	return meta
}

// linkedData passes on what schema.org data says of an article.
func linkedData(data any, say func(name, value string)) {
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			linkedData(item, say)
		}
	case map[string]any:
		publisher, _ := data["publisher"].(map[string]any)
		for name, value := range map[string]any{"headline": data["headline"], "datePublished": data["datePublished"], "publisher": publisher["name"]} {
			if text, ok := value.(string); ok {
				say(name, html.UnescapeString(text))
			}
		}
		linkedData(data["@graph"], say)
	}
}

// splitTitle parts the title of a page from the name of its site. The article's
// part is the longest heading that it starts or ends with, else what stands
// before a bar.
func splitTitle(full, site string, headings []string) (title, rest string) {
	const separators = "|-–—·•»«/"
	for _, heading := range headings {
		other, found := strings.CutPrefix(full, heading+" ")
		if !found {
			other, found = strings.CutSuffix(full, " "+heading)
		}
		trimmed := strings.Trim(other, separators+" ")
		if heading == full {
			return full, ""
		} else if found && trimmed != other && len(heading) > len(title) && heading != site && (2*len(heading) > len(trimmed) || trimmed == site) {
			title, rest = heading, trimmed
		}
	}
	if title != "" {
		return title, rest
	}
	if before, ok := strings.CutSuffix(full, " "+site); ok && strings.TrimRight(before, separators+":") != before {
		return strings.TrimRight(before, separators+": "), site
	}
	if i := strings.LastIndex(full, " | "); i > 0 {
		return full[:i], full[i+3:]
	}
	return full, ""
}
