package collect

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/andybalholm/cascadia"
	"github.com/mmcdole/gofeed"
	"github.com/mmcdole/gofeed/atom"
	"golang.org/x/net/html"

	"github.com/ctimill/ctimill/internal/plaintext"
)

// An entry is an article as a source lists it.
type entry struct {
	URL   string    `json:"url"`
	Title string    `json:"title,omitempty"`
	Date  time.Time `json:"date,omitzero"`
	// Stamp changes when the source says that the article has.
	Stamp string `json:"stamp,omitempty"`
	// LinkedFrom is the article that links to this PDF, if no source lists it.
	LinkedFrom string `json:"linked_from,omitempty"`
	// Recheck asks for the article even if its stamp is the same.
	Recheck bool `json:"recheck,omitempty"`
	retry
}

// A listing is what one feed, sitemap or index page holds.
type listing struct {
	entries []entry
	next    string   // the page of older entries
	parts   []string // the sitemaps of an index, or the feed of a page
}

// parseListing tells the kinds of listing apart by their content.
func (s *source) parseListing(r *response, limit int64) (l listing, err error) {
	body, err := plaintext.Gunzip(bytes.NewReader(r.body))
	if err != nil {
		return l, err
	}
	data, err := readUpTo(body, limit)
	if err != nil {
		return l, err
	}
	if data, err = asUTF8(data, r.contentType); err != nil {
		return l, err
	}
	switch root := rootElement(data); {
	case root == "urlset" || root == "sitemapindex":
		l, err = parseSitemap(data, r.url)
	case root == "rss" || root == "rdf" || root == "feed" || bytes.HasPrefix(data, []byte("{")):
		l, err = parseFeed(data, r.url)
	default:
		l, err = s.parsePage(data, r.url)
	}
	l.entries = slices.DeleteFunc(l.entries, func(e entry) bool { return !s.match.MatchString(e.URL) })
	return l, err
}

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s(?:[^>]*encoding\s*=\s*["']([\w.:-]+))?[^>]*>`)

// asUTF8 decodes markup, and drops the declaration that no longer holds.
func asUTF8(data []byte, contentType string) ([]byte, error) {
	if m := xmlDeclaration.FindSubmatch(data); m != nil && m[1] != nil {
		contentType = "text/xml; charset=" + string(m[1])
	}
	data, err := plaintext.Decode(data, contentType)
	data = xmlDeclaration.ReplaceAll(data, nil)
	return bytes.TrimSpace(bytes.ToValidUTF8(data, []byte("\ufffd"))), err
}

func rootElement(data []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	for token, err := decoder.RawToken(); err == nil; token, err = decoder.RawToken() {
		if element, ok := token.(xml.StartElement); ok {
			return strings.ToLower(element.Name.Local)
		}
	}
	return ""
}

func parseFeed(data []byte, base *url.URL) (l listing, err error) {
	parser := gofeed.NewParser()
	parser.KeepOriginalFeed = true
	feed, err := parser.Parse(bytes.NewReader(data))
	if err != nil {
		return l, fmt.Errorf("not a valid feed: %w", err)
	}
	for _, item := range feed.Items {
		link := item.Link
		if link == "" && strings.HasPrefix(item.GUID, "http") {
			link = item.GUID
		}
		u := resolve(base, link)
		if u == nil {
			continue
		}
		e := entry{URL: u.String(), Stamp: shortHash(item.Updated, item.Title, item.Content)}
		if len(item.Title) < 1000 && !strings.ContainsRune(item.Title, utf8.RuneError) { // else the page's is better
			e.Title = strings.Join(strings.Fields(html.UnescapeString(item.Title)), " ")
		}
		if date := cmp.Or(item.PublishedParsed, item.UpdatedParsed); date != nil && date.Year() > 1970 && date.Year() < 9999 {
			e.Date = date.UTC()
		}
		l.entries = append(l.entries, e)
	}
	if len(feed.Items) > 0 && len(l.entries) == 0 {
		return l, errors.New("no entry of the feed links to a page")
	}
	if u := resolve(base, olderFeed(feed, base)); u != nil {
		l.next = u.String()
	}
	return l, nil
}

// olderFeed returns the link of RFC 5005 to older entries, or WordPress's way
// to them.
func olderFeed(feed *gofeed.Feed, base *url.URL) string {
	links := make(map[string]string)
	if original, ok := feed.OriginalFeed().(*atom.Feed); ok {
		for _, link := range original.Links {
			links[link.Rel] = link.Href
		}
	}
	for _, link := range feed.Extensions["atom"]["link"] {
		links[link.Attrs["rel"]] = link.Attrs["href"]
	}
	link := cmp.Or(links["next"], links["prev-archive"])
	if link != "" || !strings.Contains(strings.ToLower(feed.Generator), "wordpress") {
		return link
	}
	query := base.Query()
	page, _ := strconv.Atoi(query.Get("paged"))
	query.Set("paged", strconv.Itoa(max(page, 1)+1))
	return "?" + query.Encode()
}

func parseSitemap(data []byte, base *url.URL) (l listing, err error) {
	var sitemap struct {
		URLs []struct {
			Loc     string `xml:"loc"`
			LastMod string `xml:"lastmod"`
		} `xml:"url"`
		Sitemaps []string `xml:"sitemap>loc"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	if err := decoder.Decode(&sitemap); err != nil {
		return l, fmt.Errorf("not a valid sitemap: %w", err)
	}
	for _, listed := range sitemap.URLs {
		if u := resolve(base, listed.Loc); u != nil && sameSite(u, base) && !isHome(u) {
			l.entries = append(l.entries, entry{URL: u.String(), Stamp: shortHash(listed.LastMod)})
		}
	}
	for _, link := range sitemap.Sitemaps {
		if u := resolve(base, link); u != nil && sameSite(u, base) {
			l.parts = append(l.parts, u.String())
		}
	}
	if len(sitemap.URLs)+len(sitemap.Sitemaps) > 0 && len(l.entries)+len(l.parts) == 0 {
		return l, errors.New("the sitemap lists no article of its own site")
	}
	return l, nil
}

var (
	anyLink  = cascadia.MustCompile(`[href]`)
	baseLink = cascadia.MustCompile(`base[href]`)
	feedLink = cascadia.MustCompile(`link[rel~=alternate][type$="rss+xml"], link[rel~=alternate][type$="atom+xml"]`)

	errNoLinks = errors.New("the links selector matches no link on this site")
)

// parsePage reads an index page, or finds the feed of any other. An index page
// may quote a report, so only a source's match lets its links leave the site.
func (s *source) parsePage(data []byte, address *url.URL) (l listing, err error) {
	page, err := html.Parse(bytes.NewReader(data))
	if err != nil {
		return l, err
	}
	base := cmp.Or(target(address, baseLink.MatchFirst(page)), address)
	if s.links == nil {
		feed := target(base, feedLink.MatchFirst(page))
		if feed == nil {
			return l, errors.New("not a feed or a sitemap, and names no feed; an index page needs a links selector")
		}
		return listing{parts: []string{feed.String()}}, nil
	}
	for _, node := range s.links.MatchAll(page) {
		if u := target(base, node); u != nil && keyOf(u) != keyOf(address) && (s.Match != "" || sameSite(u, address)) {
			l.entries = append(l.entries, entry{URL: u.String()})
		}
	}
	if len(l.entries) == 0 {
		return l, errNoLinks
	}
	if u := target(base, s.next.MatchFirst(page)); u != nil && sameSite(u, address) {
		l.next = u.String()
	}
	return l, nil
}

// target returns where node, or else the first link inside it, leads.
func target(base *url.URL, node *html.Node) *url.URL {
	if node != nil {
		node = anyLink.MatchFirst(node)
	}
	if node == nil {
		return nil
	}
	i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "href" })
	return resolve(base, node.Attr[i].Val)
}
