package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctimill/ctimill/bert/berttest"
)

const firstVersion = "A note that a later one supersedes."

// replaced holds what stands in for an argument of a documented command. No
// address but the test's own server is left.
var replaced = []struct {
	argument *regexp.Regexp
	with     string
}{
	{regexp.MustCompile(`^https://blog\.example`), "$$SERVER"},
	{regexp.MustCompile(`^https://mirror\..*`), "$$SERVER/knowledge"},
	{regexp.MustCompile(`^neo4j.*://.*`), "$$NEO4J_URI"},
	{regexp.MustCompile(`^[0-9a-f]{16}$`), "$$STORE"},
	{regexp.MustCompile(`^7be04a19c2d5$`), fmt.Sprintf("%x", sha256.Sum256([]byte(firstVersion)))},
	{regexp.MustCompile(`^(google-bert/)?bert-base-uncased$|^\$name$`), "./tiny"},
	{regexp.MustCompile(`^(/media|weights/builtin|\$CTIMILL_ENCODERS)/\$?`), ""},
	{regexp.MustCompile(`^\$CTIMILL_DATA.*\.pdf$|^locked\.pdf$|^3fa9c2d41b07$`), "report.pdf"},
	{regexp.MustCompile(`.*attack-[\d.]+json$`), "enterprise-attack.json"},
	{regexp.MustCompile(`.*capec.*json$`), "stix-capec.json"},
	{regexp.MustCompile(`.*weaknesses.*json$`), "weaknesses.json"},
	{regexp.MustCompile(`.*d3fend.*ttl$`), "d3fend.ttl"},
	{regexp.MustCompile(`^\{threat-actor.*`), "threat-actor.json"},
	{regexp.MustCompile(`^(texts|classify|unlabelled|reports|judgements)\.jsonl$|^dataset/labels/advice\.jsonl$`), "judged.jsonl"},
	{regexp.MustCompile(`^our-triples\.csv$`), "ours.csv"},
	{regexp.MustCompile(`^misp-warninglists/.*`), "ours.txt"},
	{regexp.MustCompile(`^(full|newer)\.kg$`), "site.kg"},
	{regexp.MustCompile(`^results/models/.*`), "my-model"},
	{regexp.MustCompile(`.*(train|dev|test\*?|advice|written)\.jsonl(\.gz)?$`), "train.jsonl"},
	{regexp.MustCompile(`^dataset/labels/(sentences|links).*`), "sentences/labels.jsonl"},
	{regexp.MustCompile(`^dataset/labels/.*briefs.*`), "briefs.jsonl"},
	{regexp.MustCompile(`^documents\.jsonl$`), "sentences/documents.jsonl"},
	{regexp.MustCompile(`^(article/labels\.tsv)$`), "labels.csv"},
	{regexp.MustCompile(`^(ARTICLES|articles/|new/)$`), "labelled"},
	{regexp.MustCompile(`^(prism/.*|bench/testdata/pages/.*|articles/html|reports/pdf|labels/)$`), "reports"},
	{regexp.MustCompile(`^(wanted|unwanted)/$`), "labelled/$1"},
}

// added holds the arguments that keep a documented command short and local.
var added = []struct {
	command, unless *regexp.Regexp
	arguments       string
}{
	{regexp.MustCompile(`^(tag|embed|eval|train)\b`), regexp.MustCompile(`^\w+ (advice|articles|entities|indicators)|--encoder`), "--encoder ./tiny"},
	{needsEncoder, nil, "--encoder $ENCODER"},
	{regexp.MustCompile(`^eval articles.*--repeats`), nil, "--folds 2 --repeats 1"},
	{regexp.MustCompile(`^collect`), nil, "--delay 1ms"},
	{regexp.MustCompile(`^serve`), nil, "--listen 127.0.0.1:0"},
	{regexp.MustCompile(`^model pull`), regexp.MustCompile(`^model pull [^-]`), "./tiny"},
	{regexp.MustCompile(`^kg update`), nil, "--mirror $SERVER/knowledge d3fend"},
}

// withStandIns returns a documented command's arguments as a script has them.
func withStandIns(args []string) string {
	var words []string
	for _, word := range args {
		for _, r := range replaced {
			word = r.argument.ReplaceAllString(word, r.with)
		}
		if !strings.HasPrefix(word, "$") {
			word = "'" + word + "'"
		}
		words = append(words, word)
	}
	line := strings.Join(args, " ")
	for _, a := range added {
		if a.command.MatchString(line) && (a.unless == nil || !a.unless.MatchString(line)) {
			words = append(words, a.arguments)
		}
	}
	return strings.Join(words, " ")
}

// preludeOf returns the commands that make what a script takes for granted.
func preludeOf(script string) (prelude string) {
	for _, made := range [][2]string{
		{"cti.db", "analyze --store cti.db report.pdf reports"},
		{"restore", "analyze --store cti.db versions.jsonl"},
		{"site.kg", "kg build --base builtin --out site.kg enterprise-attack.json"},
		{"my-model", "train --out my-model --encoder ./tiny train.jsonl"},
		{"mine.safetensors", "train articles --out mine.safetensors labelled.jsonl"},
	} {
		if strings.Contains(script, made[0]) {
			prelude += "exec ctimill " + made[1] + "\n"
		}
	}
	return prelude
}

// layStandIns fills a script's folder, and serves it as $SERVER.
func layStandIns(env *testscript.Env) error {
	in := func(name string) string { return filepath.Join(env.WorkDir, name) }
	server := httptest.NewServer(http.FileServer(http.Dir(env.WorkDir)))
	env.Defer(server.Close)
	env.Setenv("SERVER", server.URL)
	err := errors.Join(
		os.CopyFS(env.WorkDir, os.DirFS("testdata/manual")),
		os.CopyFS(env.WorkDir, os.DirFS("../../kg/testdata")),
		os.CopyFS(in("knowledge"), os.DirFS("../../kg/testdata")),
		os.CopyFS(in("sentences"), os.DirFS("../../dataset/testdata")),
		os.CopyFS(in("examples"), os.DirFS("../../examples")),
		berttest.WriteEncoder(in("tiny"), "it captures screenshots rains", 1))

	files := map[string]string{
		"sources.yaml":      "- url: " + server.URL + "/feed.xml\n",
		"feeds.opml":        `<opml><body><outline xmlUrl="` + server.URL + `/feed.xml"/></body></opml>`,
		"reports/draft.tsv": "ipv4\t203.0.113.9\n",
		"versions.jsonl":    fmt.Sprintf(`{"url": "https://cert.example/1", "text": "%s"}`+"\n"+`{"url": "https://cert.example/1", "text": "%[1]s\n\nAn update."}`, firstVersion),
		"values.jsonl":      `{"text": "The loader contacts evil[.]example.", "labels": {"evil.example": "ioc"}}`,
		"labels.csv":        "file,label\n",
	}
	for i := range 20 {
		folder, text := "unwanted", fmt.Sprintf("Join webinar %d to hear how our customers cut costs.", i)
		if i%2 == 0 {
			folder, text = "wanted", fmt.Sprintf("The loader drops a DLL, which contacts 203.0.113.%d.", i+1)
		}
		name := fmt.Sprintf("labelled/%s/%d.txt", folder, i)
		files[name] = text
		files["labels.csv"] += fmt.Sprintf("%s,%t\n", name, i%2 == 0)
		files["labelled.jsonl"] += fmt.Sprintf(`{"text": %q, "threat": %t, "site": "%d"}`+"\n", text, i%2 == 0, i/10)
	}
	for i := range 30 {
		files["judged.jsonl"] += fmt.Sprintf(`{"technique": "T1059.%03d", "works": ["M1038"], "fails": ["D3-FE"]}
{"text": "It exploits CVE-2030-1111 and not CVE-2030-2222.", "exploited": ["CVE-2030-1111"], "mentioned": ["CVE-2030-2222"], "read": true}
{"sentence": "Disable macros on all hosts.", "recommends": true}
`, i%13+1)
	}
	for name, content := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(in(name)), 0o777), os.WriteFile(in(name), []byte(content), 0o666))
	}
	return err
}

// layBriefs writes the least that an entity model can be fitted to.
func layBriefs(dir string) error {
	briefs, err := os.ReadFile("../../dataset/labels/written-briefs.jsonl")
	if err != nil {
		return err
	}
	var sentences []byte
	for i := range 24 {
		briefs = fmt.Appendf(briefs, `{"text": "Emotet (also known as Geodo) downloads QakBot. The Emotet loader has the MD5 %[1]s.", `+
			`"software": [["Emotet", "Geodo"], ["QakBot"]], "indicates": {"%[1]s": "Emotet"}}`+"\n", fmt.Sprintf("%x", sha256.Sum256([]byte{byte(i)}))[:32])
		sentences = fmt.Appendf(sentences, `{"doc": "%d", "text": "Turla attacks Chile from Peru.", "relations": [{"type": "targets", "from": 0, "to": 1}], `+
			`"spans": [{"start": 0, "end": 5, "label": "group"}, {"start": 14, "end": 19, "label": "country", "role": "involved"}]}`+"\n", i)
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "briefs.jsonl"), briefs, 0o666), os.WriteFile(filepath.Join(dir, "train.jsonl"), sentences, 0o666))
}
