package forgetest

import (
	"crypto/rsa"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// AppID is that of the App which [StandIn.InstallApp] installs.
const AppID = "4242"

const hubRepo = "/api/v3/repos/team/app"

func hubUser(name string) map[string]any {
	return map[string]any{"id": slices.Index(accounts, name), "login": name}
}

func (s *StandIn) hubTopic(t *topic, asIssue bool) map[string]any {
	shown := map[string]any{
		"number": t.Number, "title": t.Title, "body": t.Body, "user": hubUser(t.author), "state": t.state("open"), "updated_at": t.updated,
		"html_url": fmt.Sprintf("%s/team/app/issues/%d", s.url, t.Number),
	}
	switch repo := map[bool]int{false: 1, true: 2}[t.fromFork]; {
	case t.Branch == "":
	case asIssue:
		shown["pull_request"] = map[string]any{"merged_at": nil}
	default:
		shown["head"] = map[string]any{"ref": t.Branch, "sha": t.head, "repo": map[string]any{"id": repo}}
		shown["base"] = map[string]any{"ref": t.Base, "repo": map[string]any{"id": 1}}
	}
	return shown
}

// hubRemarks routes a list of some of a topic's remarks.
func (s *StandIn) hubRemarks(path string, show func(*remark) (map[string]any, bool)) {
	s.route("GET "+hubRepo+path, func(r request) any {
		list := paged{}
		for _, remark := range s.find(r.number("n"), false).remarks {
			if shown, wanted := show(remark); wanted {
				shown["id"], list = remark.id, append(list, shown)
			}
		}
		return list
	})
}

func hubFiles(names []string) paged {
	files := paged{}
	for _, name := range names {
		files = append(files, map[string]any{"filename": name})
	}
	return files
}

func (s *StandIn) routeGitHub() {
	s.route("GET /api/v3/user", func(request) any { return hubUser(Crew) })
	s.route("GET "+hubRepo, func(request) any { return map[string]any{"default_branch": "main"} })
	s.route("GET "+hubRepo+"/collaborators/{name}/permission", func(r request) any {
		return map[string]any{"permission": map[string]string{Crew: "admin", Writer: "write", Stranger: "read"}[r.PathValue("name")]}
	})
	s.route("POST "+hubRepo+"/statuses/{sha}", func(r request) any {
		s.statuses[r.PathValue("sha")] = Status{r.text("state"), r.text("context"), r.text("target_url")}
		return r.body
	})
	s.routeGitHubCode()
	s.routeGitHubTopics()
	s.routeGitHubRemarks()
}

func (s *StandIn) routeGitHubCode() {
	s.route("GET "+hubRepo+"/git/matching-refs/heads", func(request) any {
		refs := []any{}
		for name, id := range s.branches() {
			refs = append(refs, map[string]any{"ref": "refs/heads/" + name, "object": map[string]any{"sha": id}})
		}
		return refs
	})
	s.route("GET "+hubRepo+"/commits/{sha}", func(r request) any {
		commit := map[string]any{"message": git(s.t, s.dir, "log", "-1", "--format=%B", r.PathValue("sha")), "author": map[string]any{"name": Writer}}
		return map[string]any{"html_url": s.url + "/team/app/commit/" + r.PathValue("sha"), "author": nil, "commit": commit}
	})
	s.route("GET "+hubRepo+"/compare/{range}", func(r request) any {
		return map[string]any{"status": "ahead", "files": hubFiles(s.changed(r.PathValue("range")))}
	})
	s.route("GET "+hubRepo+"/pulls/{n}/files", func(r request) any { return hubFiles(s.changed("main..." + s.find(r.number("n"), true).head)) })
}

func (s *StandIn) routeGitHubTopics() {
	s.route("GET "+hubRepo+"/issues", func(r request) any {
		list := paged{}
		for _, t := range s.changedSince(r.FormValue("since"), r.FormValue("state")) {
			list = append(list, s.hubTopic(t, true))
		}
		return list
	})
	s.route("GET "+hubRepo+"/pulls", func(r request) any {
		list := paged{}
		for _, t := range s.changedSince("", r.FormValue("state")) {
			if head := r.FormValue("head"); t.Branch != "" && (head == "" || head == "team:"+t.Branch && !t.fromFork) {
				list = append(list, s.hubTopic(t, false))
			}
		}
		return list
	})
	s.route("POST "+hubRepo+"/pulls", func(r request) any {
		if s.hasOpenPull(r.text("head")) {
			return refusal{http.StatusUnprocessableEntity, "Validation Failed"}
		}
		return s.hubTopic(s.open(&topic{Topic: Topic{0, r.text("title"), r.text("body"), r.text("head"), r.text("base")}, author: Crew}), false)
	})
	s.route("PATCH "+hubRepo+"/pulls/{n}", func(r request) any {
		t := s.find(r.number("n"), true)
		t.Body = r.text("body")
		return s.hubTopic(t, false)
	})
}

func (r request) author() string {
	if strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ghs_") {
		return Crew + "[bot]"
	}
	return Crew
}

// routeGitHubRemarks gives each comment on code a review of its own, with the same ID.
func (s *StandIn) routeGitHubRemarks() {
	s.hubRemarks("/issues/{n}/comments", func(r *remark) (map[string]any, bool) {
		return map[string]any{"body": r.text, "user": hubUser(r.author), "created_at": r.at}, !r.isLabel && r.path == ""
	})
	s.hubRemarks("/issues/{n}/events", func(r *remark) (map[string]any, bool) {
		return map[string]any{"event": "labeled", "actor": hubUser(r.author), "created_at": r.at, "label": map[string]any{"name": r.text}}, r.isLabel
	})
	s.hubRemarks("/pulls/{n}/reviews", func(r *remark) (map[string]any, bool) {
		return map[string]any{"body": "", "state": "COMMENTED", "user": hubUser(r.author), "submitted_at": r.at}, r.path != ""
	})
	s.hubRemarks("/pulls/{n}/comments", func(r *remark) (map[string]any, bool) {
		drafted := r.at.Add(-time.Hour)
		return map[string]any{
			"body": r.text, "user": hubUser(r.author), "created_at": drafted, "pull_request_review_id": r.id, "path": r.path, "line": r.line, "side": "RIGHT",
		}, r.path != ""
	})
	s.route("POST "+hubRepo+"/issues/{n}/comments", func(r request) any {
		return map[string]any{"id": s.add(s.find(r.number("n"), false), remark{author: r.author(), text: r.text("body")}).id}
	})
	s.route("PATCH "+hubRepo+"/issues/comments/{id}", func(r request) any {
		s.edit(r.number("id"), r.text("body"))
		return r.body
	})
}

// InstallApp has GitHub give tokens to whoever has a key. Each lasts a second. The App writes under the crew's name, with [bot] after it.
func (s *StandIn) InstallApp(key *rsa.PublicKey) {
	asApp := func(answer func() any) func(request) any {
		return func(r request) any {
			_, err := jwt.Parse(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), func(*jwt.Token) (any, error) { return key, nil },
				jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(AppID), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
			if err != nil {
				return refusal{http.StatusUnauthorized, "A JSON web token could not be decoded"}
			}
			return answer()
		}
	}
	s.route("GET /api/v3/app", asApp(func() any { return map[string]any{"slug": Crew} }))
	s.route("GET "+hubRepo+"/installation", asApp(func() any { return map[string]any{"id": 7} }))
	s.route("POST /api/v3/app/installations/7/access_tokens", asApp(func() any {
		s.accepted = append(s.accepted, fmt.Sprint("ghs_", len(s.accepted)))
		return map[string]any{"token": s.accepted[len(s.accepted)-1], "expires_at": now().Add(time.Second)}
	}))
}
