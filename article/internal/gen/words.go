package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/tfidf"
)

var token = regexp.MustCompile(`[a-z0-9]+|[.,;:()]`)

// printWords prints the stems that have a role in the files' descriptions at
// least five times, and in a twentieth of their uses. That stands in for a
// part-of-speech tagger: the roles look only at places where English leaves
// little doubt.
func printWords(names []string, hasRole func(words []string, i int) bool) error {
	uses, inRole := make(map[string]int), make(map[string]int)
	for _, name := range names {
		tree, err := readJSON(name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		eachDescription(tree, func(text string) {
			words := token.FindAllString(". . "+strings.ToLower(text)+" .", -1)
			for i, word := range words {
				if isContent(word) {
					stem := tfidf.Stem(word)
					uses[stem]++
					if hasRole(words, i) {
						inRole[stem]++
					}
				}
			}
		})
	}
	for _, stem := range slices.Sorted(maps.Keys(inRole)) {
		if inRole[stem] >= 5 && 20*inRole[stem] >= uses[stem] {
			fmt.Println(stem)
		}
	}
	return nil
}

func isContent(word string) bool { return len(word) > 2 && word[0] >= 'a' && !tfidf.IsStopWord(word) }

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// isVerb knows "may steal", "can also steal" and "to steal the".
func isVerb(words []string, i int) bool {
	const modals = "may can could might will"
	return !strings.HasSuffix(words[i], "ly") && (among(words[i-1], modals) ||
		among(words[i-1], "also then") && among(words[i-2], modals) ||
		words[i-1] == "to" && among(words[i+1], "the a an their its"))
}

// isHeadNoun knows the last word of "the registry of" and "a stolen token.".
func isHeadNoun(words []string, i int) bool {
	const articles = "the a an their its"
	return !strings.HasSuffix(words[i], "ed") && among(words[i+1], ". , of that which is are may can") &&
		(among(words[i-1], articles) || isContent(words[i-1]) && among(words[i-2], articles))
}

func readJSON(name string) (tree any, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := plaintext.Gunzip(file)
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(r).Decode(&tree)
	return tree, err
}

func eachDescription(tree any, f func(string)) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			eachDescription(item, f)
		}
	case map[string]any:
		for key, value := range tree {
			if text, ok := value.(string); ok && strings.HasSuffix(strings.ToLower(key), "description") {
				f(text)
			} else if key != "external_references" {
				eachDescription(value, f)
			}
		}
	}
}
