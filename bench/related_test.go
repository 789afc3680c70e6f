package bench

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/tfidf"
	"github.com/ctimill/ctimill/weights/builtin"
)

var relatedEncoder = flag.String("related-encoder", ctimill.NoEncoder, "the encoder with which BenchmarkRelated analyses its reports")

// An attributed is a public report whose actor is known.
type attributed struct{ ID, Actor, Text string }

// BenchmarkRelated measures how many of the first three related reports are on
// the same actor, beside the nearest by plain TF-IDF. The store holds the public
// texts that have an actor. Each whose actor has three others is a query, in the
// development or the test half by the hash of its id.
func BenchmarkRelated(b *testing.B) {
	texts := readAttributed(b)
	analyzer, err := ctimill.NewAnalyzer(b.Context(), ctimill.Config{Encoder: *relatedEncoder})
	if err != nil {
		b.Fatal(err)
	}
	defer analyzer.Close()
	b.Run("as-written", func(b *testing.B) { measureRelated(b, analyzer, texts) })
	b.Run("actors-hidden", func(b *testing.B) { measureRelated(b, analyzer, hideActors(texts)) })
}

func readAttributed(b *testing.B) (texts []attributed) {
	file, err := os.Open(testenv.Data(b, "reports", "texts.jsonl.gz"))
	var rows *bufio.Reader
	if err == nil {
		defer file.Close()
		rows, err = plaintext.NewReader(file)
	}
	for in := json.NewDecoder(rows); err == nil && in.More(); {
		var text attributed
		if err = in.Decode(&text); text.Actor != "" {
			texts = append(texts, text)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	return texts
}

// hideActors takes out of each text every group that the graph finds there, and
// every name of its own actor, also inside longer words.
func hideActors(texts []attributed) (hidden []attributed) {
	const shortest = 4 // letters of a name that is no part of common words
	g := builtin.Graph()
	for _, t := range texts {
		text := []byte(t.Text)
		for _, m := range g.Find(t.Text) {
			if m.Entity.Type == kg.Group {
				copy(text[m.Start:], strings.Repeat(" ", m.End-m.Start))
			}
		}
		names := []string{t.Actor}
		for _, e := range g.Named(t.Actor) {
			if e.Type == kg.Group {
				names = append(append(names, e.Name), e.Aliases...)
			}
		}
		names = slices.DeleteFunc(names, func(name string) bool { return len(name) < shortest })
		for i, name := range names {
			names[i] = strings.ReplaceAll(regexp.QuoteMeta(name), " ", `\W?`)
		}
		t.Text = regexp.MustCompile("(?i)"+strings.Join(names, "|")).ReplaceAllString(string(text), " ")
		hidden = append(hidden, t)
	}
	return hidden
}

func measureRelated(b *testing.B, analyzer *ctimill.Analyzer, texts []attributed) {
	const first = 3
	ctx := b.Context()
	s, err := store.Create(ctx, filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	var (
		reports = make([]*ctimill.Report, len(texts))
		vectors = make([]tfidf.Vector, len(texts))
		terms   = make([][]string, len(texts))
		all     tfidf.Corpus
		actorOf = map[string]string{}
		size    = map[string]int{}
	)
	for i, t := range texts {
		d, err := document.Read(ctx, strings.NewReader(t.Text), document.Options{})
		if err == nil {
			reports[i], err = analyzer.Analyze(ctx, t.ID, d)
		}
		if err == nil {
			_, err = s.Put(ctx, reports[i])
		}
		if err != nil {
			b.Fatal(err)
		}
		terms[i], actorOf[t.ID] = tfidf.Terms(d.Text), t.Actor
		all.Add(terms[i])
		size[t.Actor]++
	}
	for i := range texts {
		vectors[i] = all.Vector(terms[i])
	}
	for b.Loop() {
		right, listed, asked := map[string]float64{}, map[string]float64{}, map[string]float64{}
		for i, t := range texts {
			if size[t.Actor] <= first {
				continue
			}
			neighbors, err := s.Related(ctx, reports[i], store.Query{Limit: first})
			if err != nil {
				b.Fatal(err)
			}
			half := []string{"dev", "test"}[sha256.Sum256([]byte(t.ID))[0]%2]
			count := func(method, actor string) {
				if listed[half+"-"+method]++; actor == t.Actor {
					right[half+"-"+method]++
				}
			}
			for _, n := range neighbors {
				if count("related", actorOf[n.Source]); n.Weak {
					count("weak", actorOf[n.Source])
				}
			}
			for _, j := range nearestByCosine(vectors, i)[:first] {
				count("tfidf", texts[j].Actor)
			}
			asked[half]++
		}
		for half, queries := range asked {
			b.ReportMetric(queries, half+"-queries")
			b.ReportMetric(right[half+"-related"]/first/queries, half+"-related")
			b.ReportMetric(right[half+"-tfidf"]/first/queries, half+"-tfidf")
			b.ReportMetric(listed[half+"-weak"], half+"-weak")
			b.ReportMetric(right[half+"-weak"], half+"-weak-right")
		}
	}
}

// nearestByCosine returns the indexes of the other vectors, the nearest to vector i first.
func nearestByCosine(vectors []tfidf.Vector, i int) (others []int) {
	cosines := make([]float64, len(vectors))
	for j := range vectors {
		if j != i {
			cosines[j], others = tfidf.Cosine(vectors[i], vectors[j]), append(others, j)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
	return others
}
