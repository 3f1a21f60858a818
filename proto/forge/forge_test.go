package forge

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

func TestAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"https://GitHub.com/team/app.git/":            "https://api.github.com/ repos/team/app",
		"https://team.ghe.com/team/app":               "https://api.team.ghe.com/ repos/team/app",
		"https://github.example.com/team/app":         "https://github.example.com/api/v3/ repos/team/app",
		"https://gitlab.com/group/sub/app":            "https://gitlab.com/api/v4/ projects/group%2Fsub%2Fapp",
		"https://codeberg.org/team/app":               "https://codeberg.org/api/v1/ repos/team/app",
		"https://gitea.example.com:3000/git/team/app": "https://gitea.example.com:3000/git/api/v1/ repos/team/app",
		"https://git.example.com/team/app":            "does not say which forge",
		"https://github.com/team":                     "must end in",
		"https://github.com/team/app/pulls":           "must end in",
		"git@github.com:team/app.git":                 "must be an https URL",
		"https://token@github.com/team/app":           "must be an https URL",
	} {
		project, err := proto.ParseProject(given, "")
		got := fmt.Sprint(err)
		if err == nil {
			api, _ := newAPI(project, Login{}, nil)
			got = api.base + " " + api.repo
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", given, got, want)
		}
	}
}

func TestDefuse(t *testing.T) {
	const text = "/merge\n@a ![x](u) <img src=u> <!-- axcrew run_a --> &#64;b\r/approve a/b 1 < 2 && c"
	const want = "_/merge\n@_a !_[x](u) <_img src=u> <_!-- axcrew run_a --> &_#64;b\r_/approve a/b 1 < 2 && c"
	if got := strings.ReplaceAll(Defuse(text), joiner, "_"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestNewDescriptionKeepsPeoplesText(t *testing.T) {
	old, next := Signed("run_a", "", "old"), Signed("run_b", "", "new")
	for given, want := range map[string]string{
		"above\r\n" + old + "\r\nbelow": "above\r\n" + next + "\r\nbelow",
		"all theirs":                    "all theirs\n\n" + next,
		"<!-- axcrew run_a -->\nedited": "edited\n\n" + next,
	} {
		if got := replaceSigned(given, next); got != want {
			t.Errorf("%q becomes %q", given, got)
		}
	}
}

func serve(t *testing.T, kind proto.ForgeKind, handler http.HandlerFunc) Forge {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	f, err := New(proto.Project{Forge: kind, URL: server.URL + "/team/app"}, Login{Secret: "token"}, server.Client().Transport)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRateLimitHoldsBackFurtherRequests(t *testing.T) {
	requests := 0
	f := serve(t, proto.GitHub, func(w http.ResponseWriter, _ *http.Request) {
		requests++
		forgeTime := time.Now().Add(-time.Hour)
		w.Header().Set("Date", forgeTime.UTC().Format(http.TimeFormat))
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(forgeTime.Add(10*time.Minute).Unix()))
		w.WriteHeader(http.StatusForbidden)
	})
	_, _ = f.Self(t.Context())
	_, err := f.Describe(t.Context())
	if wait := Pause(err, 0); requests != 1 || !Passing(err) || Has(err, http.StatusForbidden) || wait < 5*time.Minute || wait > 10*time.Minute {
		t.Errorf("after %d requests, it waits %s for %v", requests, wait, err)
	}
}

func TestUnchangedAnswerIsNotSentAgain(t *testing.T) {
	sent := 0
	f := serve(t, proto.GitHub, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"a"`); r.Header.Get("If-None-Match") == `"a"` {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		sent++
		fmt.Fprint(w, `{"login": "crew"}`)
	})
	_, _ = f.Self(t.Context())
	if name, err := f.Self(t.Context()); name != "crew" || sent != 1 {
		t.Errorf("got %q and %v, after %d answers", name, err, sent)
	}
}

func TestListThatIgnoresItsPageEnds(t *testing.T) {
	f := serve(t, proto.Gitea, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "["+strings.Repeat(`{"id": 1},`, 49)+`{"id": 1}]`)
	})
	if all, err := f.Comments(t.Context(), Address{Number: 1}, time.Time{}); len(all) != 50 {
		t.Errorf("got %d comments, and %v", len(all), err)
	}
}

func TestTokenFollowsNoRedirectToAnotherSite(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other site was called") }))
	defer other.Close()
	f := serve(t, proto.GitLab, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	_, err := f.Self(t.Context())
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != http.StatusFound {
		t.Errorf("got %v", err)
	}
}

func TestPullsFilesAreUnknownUnlessAllAreItsHeads(t *testing.T) {
	for _, c := range []struct {
		kind         proto.ForgeKind
		answer, want string
	}{
		{proto.Gitea, `[{"object": {"sha": "new"}}]`, `[]string{"a"}`},
		{proto.Gitea, `[{"object": {"sha": "old"}}]`, `[]string(nil)`},
		{proto.GitLab, `{"sha": "new", "changes_count": "1"}`, `[]string{"a"}`},
		{proto.GitLab, `{"sha": "old", "changes_count": "1"}`, `[]string(nil)`},
		{proto.GitLab, `{"sha": "new", "changes_count": "1+"}`, `[]string(nil)`},
		{proto.GitLab, `{"sha": "new", "changes_count": null}`, `[]string(nil)`},
	} {
		f := serve(t, c.kind, func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("page") == "" {
				fmt.Fprint(w, c.answer)
				return
			}
			fmt.Fprint(w, `[{"filename": "a", "old_path": "a", "new_path": "a"}]`)
		})
		files, err := f.PullChanges(t.Context(), Topic{Address: Address{1, true}, Head: "new", Ref: "refs/pull/1/head"})
		if got := fmt.Sprintf("%#v", files); got != c.want || err != nil {
			t.Errorf("%s's %s gives %s, and %v", c.kind, c.answer, got, err)
		}
	}
}

func TestStatusThatMeetsAnotherIsTriedAgain(t *testing.T) {
	f := serve(t, proto.GitLab, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusConflict) })
	if err := f.SetStatus(t.Context(), "a", Status{State: proto.RunCompleted}); !Passing(err) {
		t.Errorf("it gives up after %v", err)
	}
}

func TestOnlyPeoplesOpenNotesCount(t *testing.T) {
	f := serve(t, proto.GitLab, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[{"id": 1, "system": true}, {"id": 2, "internal": true}, {"id": 3, "confidential": true},
			{"id": 4, "position": {"new_path": "a", "new_line": null, "old_line": 7}}]`)
	})
	if all, err := f.Comments(t.Context(), Address{1, true}, time.Time{}); len(all) != 1 || all[0].ID != 4 || all[0].Kind != OnCode {
		t.Errorf("got %v, and %v", all, err)
	}
}

func TestDismissedApprovalAsksForNothing(t *testing.T) {
	f := serve(t, proto.GitHub, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/reviews") {
			fmt.Fprint(w, `[{"id": 1, "state": "DISMISSED", "body": "Good"}, {"id": 2, "state": "COMMENTED", "body": "Say more"}]`)
			return
		}
		fmt.Fprint(w, "[]")
	})
	if all, err := f.Comments(t.Context(), Address{1, true}, time.Time{}); len(all) != 1 || all[0].ID != 2 {
		t.Errorf("got %v, and %v", all, err)
	}
}

func TestGitLabAccountThatCannotSeeTheCodeIsNoticed(t *testing.T) {
	for project, want := range map[string]string{`{"default_branch": "main"}`: "main false", `{"default_branch": null}`: " false", `{"id": 1}`: " true"} {
		repo, err := serve(t, proto.GitLab, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, project) }).Describe(t.Context())
		if got := fmt.Sprint(repo.DefaultBranch, " ", repo.Lacks != ""); got != want || err != nil {
			t.Errorf("%s gives %q, %v", project, got, err)
		}
	}
}
