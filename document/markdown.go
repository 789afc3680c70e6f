package document

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	mdtext "github.com/yuin/goldmark/text"

	"github.com/ctimill/ctimill/document/internal/wrap"
)

// readMarkdown reads CommonMark with GitHub's tables, and front matter.
func readMarkdown(text string, meta Document) (*Document, error) {
	meta.Format = Markdown
	source := []byte(frontMatter(text, &meta))
	if err := checkMarkdown(source); err != nil {
		return nil, err
	}
	md := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	root := md.Parser().Parse(mdtext.NewReader(source))
	keepBreaks(root, source)
	var rendered strings.Builder
	if err := md.Renderer().Render(&rendered, source, root); err != nil {
		return nil, err
	}
	page, err := parseHTML(escapeStrayTags(rendered.String()))
	if err != nil {
		return nil, err
	}
	meta.markFromPage(page)
	return simplify(page, meta.URL).document(meta), nil
}

// checkMarkdown refuses a source that is past a limit, before its tree is built.
func checkMarkdown(source []byte) error {
	elements, columns := 0, 0 // a table fills each of its rows up to its columns
	for line := range bytes.Lines(source) {
		count := func(s []byte, marks ...string) (n int) {
			for _, mark := range marks {
				n += bytes.Count(s, []byte(mark))
			}
			return n
		}
		prefix := line[:len(line)-len(bytes.TrimLeft(line, ">-+*0123456789.) \t"))]
		depth := count(prefix, ">", "- ", "+ ", "* ", ". ", ") ")
		if depth > MaxNesting || count(line, "](")-count(line, ")") > MaxNesting {
			return errNesting
		}
		if len(bytes.TrimSpace(line)) == 0 {
			columns = 0
			continue
		}
		if len(bytes.Trim(line, "|-:> \t\n")) == 0 {
			columns = max(columns, count(line, "|"))
		}
		if elements += 2 + 2*depth + columns + count(line, "*", "_", "[", "`", "<"); elements > MaxElements {
			return errElements
		}
	}
	return nil
}

// keepBreaks makes the line breaks hard that do not fall in running text, so
// that values typed one to a line stay so.
func keepBreaks(root ast.Node, source []byte) {
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // which returns no error of its own
		if t, ok := n.(*ast.Text); ok && entering && t.SoftLineBreak() {
			before, after := source[:t.Segment.Stop], source[t.Segment.Stop:]
			_, after, _ = bytes.Cut(after, []byte("\n"))
			after, _, _ = bytes.Cut(after, []byte("\n"))
			line, next := string(bytes.TrimSpace(before[bytes.LastIndexByte(before, '\n')+1:])), string(bytes.TrimLeft(after, "> \t"))
			t.SetHardLineBreak(!wrap.Continues(line, next) && (len(line) < 50 || !wrap.IsProse(line)))
		}
		return ast.WalkContinue, nil
	})
}

// escapeStrayTags turns into text what an author hardly meant as markup: a
// placeholder such as <user>, or a <script> that would swallow all after it.
func escapeStrayTags(page string) string {
	const markup = " a b i u s p br hr em strong code pre tt kbd sub sup span div img font small mark del ins center blockquote figure figcaption details summary" +
		" h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table thead tbody tfoot tr th td caption colgroup col section picture source "
	closed := func(name string) bool { return strings.Count(page, "<"+name) == strings.Count(page, "</"+name+">") }
	embeds := map[string]bool{"style": closed("style"), "iframe": closed("iframe"), "video": closed("video"), "svg": closed("svg")}
	var out strings.Builder
	for i, part := range strings.Split(page, "<") {
		name, _ := tagName(part)
		switch {
		case i == 0:
		case strings.HasPrefix(part, "!--") || embeds[name] || strings.Contains(markup, " "+name+" "):
			out.WriteByte('<')
		default:
			out.WriteString("&lt;")
		}
		out.WriteString(part)
	}
	return out.String()
}

// frontMatter reads the plain keys of YAML or TOML front matter into meta, and
// returns the text after it.
func frontMatter(text string, meta *Document) string {
	fence, rest, _ := strings.Cut(text, "\n")
	head, body, closed := strings.Cut(rest, "\n"+fence+"\n")
	if fence != "---" && fence != "+++" || !closed || len(head) > 8<<10 {
		return text
	}
	keys, unread := map[string]string{}, ""
	for line := range strings.Lines(head) {
		i := strings.IndexAny(line, ":=")
		if holdsEvidence(line) {
			unread += line + "\n"
		}
		if i > 0 && line[0] != ' ' {
			keys[strings.ToLower(strings.TrimSpace(line[:i]))] = strings.Trim(line[i+1:], " \t\n\"'")
		}
	}
	if keys["title"]+keys["date"]+keys["layout"]+keys["tlp"] == "" {
		return text
	}
	meta.MarkFrom(head)
	meta.Title, meta.Publisher = keys["title"], cmp.Or(keys["publisher"], keys["organization"])
	if date, err := ParseDate(keys["date"]); err == nil {
		meta.Date = date
	} else if keys["date"] != "" {
		meta.Notes = append(meta.Notes, "the date is ignored: "+err.Error())
	}
	return unread + body
}
