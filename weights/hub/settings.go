package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file reads the environment as the huggingface_hub library does.

// home returns the folder of that library's files, or "".
func home() string {
	userCache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")
	return expandHome(cmp.Or(os.Getenv("HF_HOME"), filepath.Join(userCache, "huggingface")))
}

// hubCache returns its cache of models, or "".
func hubCache() string {
	return expandHome(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), under(home(), "hub")))
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		dir, _ := os.UserHomeDir()
		return under(dir, rest)
	}
	return path
}

func under(dir, elem string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, elem)
}

// token returns the user's token for the hub, or "".
func token() string {
	if isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	saved, _ := os.ReadFile(expandHome(cmp.Or(os.Getenv("HF_TOKEN_PATH"), under(home(), "token"))))
	given := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	return cmp.Or(strings.TrimSpace(given), strings.TrimSpace(string(saved)))
}

func offline() bool {
	return isOn("HF_HUB_OFFLINE") || os.Getenv("HF_HUB_OFFLINE") == "" && isOn("TRANSFORMERS_OFFLINE")
}

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

// seconds returns the time that a whole number stands for, or 0.
func seconds(text string) time.Duration {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return time.Duration(max(n, 0)) * time.Second
}
