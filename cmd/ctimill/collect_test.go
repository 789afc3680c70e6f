package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCollectScripts runs testdata/collect/*.txtar. $BLOG is a local server of
// the script's folder "blog".
func TestCollectScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/collect",
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(http.FileServer(http.Dir(env.WorkDir + "/blog")))
			env.Defer(server.Close)
			env.Setenv("BLOG", server.URL)
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("HF_HUB_OFFLINE", "1")
			return nil
		},
	})
}
