package forgetest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

const labProject = "/api/v4/projects/team%2Fapp"

func labUser(name string) map[string]any {
	return map[string]any{"id": slices.Index(accounts, name), "username": name}
}

func (s *StandIn) labTopic(t *topic) map[string]any {
	shown := map[string]any{
		"iid": t.Number, "title": t.Title, "description": t.Body, "author": labUser(t.author), "state": t.state("opened"), "confidential": t.confidential,
		"web_url": fmt.Sprintf("%s/team/app/-/issues/%d", s.url, t.Number),
	}
	if t.Branch != "" {
		maps.Copy(shown, map[string]any{
			"sha": t.head, "source_branch": t.Branch, "target_branch": t.Base, "source_project_id": map[bool]int{false: 1, true: 2}[t.fromFork], "target_project_id": 1,
			"web_url": fmt.Sprintf("%s/team/app/-/merge_requests/%d", s.url, t.Number),
		})
	}
	return shown
}

func labDiffs(names []string) paged {
	diffs := paged{}
	for _, name := range names {
		diffs = append(diffs, map[string]any{"old_path": name, "new_path": name})
	}
	return diffs
}

func (s *StandIn) routeGitLab() {
	s.route("GET /api/v4/user", func(request) any { return labUser(Crew) })
	s.route("GET "+labProject, func(request) any { return map[string]any{"default_branch": "main"} })
	s.route("GET "+labProject+"/members/all/{id}", func(r request) any {
		if accounts[r.number("id")] == Stranger {
			return refusal{http.StatusNotFound, "404 Not found"}
		}
		return map[string]any{"access_level": 30}
	})
	s.route("POST "+labProject+"/statuses/{sha}", func(r request) any {
		if r.text("ref") == "" && git(s.t, s.dir, "branch", "--contains", r.PathValue("sha")) == "" {
			return refusal{http.StatusNotFound, "404 References for commit Not Found"}
		}
		state := map[string]string{"running": "pending", "success": "success", "failed": "failure", "canceled": "error"}[r.text("state")]
		if old := s.statuses[r.PathValue("sha")]; old.State == "pending" && state == old.State && old.Name == r.text("name") {
			return refusal{http.StatusBadRequest, "Cannot transition status via :run from :running"}
		}
		s.statuses[r.PathValue("sha")] = Status{state, r.text("name"), r.text("target_url")}
		return r.body
	})
	s.routeGitLabCode()
	s.routeGitLabTopics("/issues", false)
	s.routeGitLabTopics("/merge_requests", true)
	s.route("POST "+labProject+"/merge_requests", func(r request) any {
		if s.hasOpenPull(r.text("source_branch")) {
			return refusal{http.StatusConflict, "Another open merge request already exists for this source branch"}
		}
		return s.labTopic(s.open(&topic{Topic: Topic{0, r.text("title"), r.text("description"), r.text("source_branch"), r.text("target_branch")}, author: Crew}))
	})
	s.route("PUT "+labProject+"/merge_requests/{n}", func(r request) any {
		t := s.find(r.number("n"), true)
		t.Body = r.text("description")
		return s.labTopic(t)
	})
}

func (s *StandIn) routeGitLabCode() {
	s.route("GET "+labProject+"/repository/branches", func(request) any {
		list, heads := paged{}, s.branches()
		for _, name := range slices.Sorted(maps.Keys(heads)) {
			list = append(list, map[string]any{"name": name, "commit": map[string]any{"id": heads[name]}})
		}
		return list
	})
	s.route("GET "+labProject+"/repository/commits/{sha}", func(r request) any {
		sha := r.PathValue("sha")
		return map[string]any{"message": git(s.t, s.dir, "log", "-1", "--format=%B", sha), "author_name": Writer, "web_url": s.url + "/team/app/-/commit/" + sha}
	})
	s.route("GET "+labProject+"/repository/compare", func(r request) any {
		return map[string]any{"compare_timeout": false, "diffs": labDiffs(s.changed(r.FormValue("from") + ".." + r.FormValue("to")))}
	})
	s.route("GET "+labProject+"/merge_requests/{n}", func(r request) any {
		t := s.find(r.number("n"), true)
		shown := s.labTopic(t)
		shown["changes_count"] = fmt.Sprint(len(s.changed("main..." + t.head)))
		return shown
	})
	s.route("GET "+labProject+"/merge_requests/{n}/diffs", func(r request) any { return labDiffs(s.changed("main..." + s.find(r.number("n"), true).head)) })
}

func (s *StandIn) routeGitLabTopics(path string, arePulls bool) {
	path = labProject + path
	s.route("GET "+path, func(r request) any {
		list := paged{}
		for _, t := range s.changedSince(r.FormValue("updated_after"), r.FormValue("state")) {
			if source := r.FormValue("source_branch"); (t.Branch != "") == arePulls && (source == "" || source == t.Branch) {
				list = append(list, s.labTopic(t))
			}
		}
		return list
	})
	s.route("GET "+path+"/{n}/notes", func(r request) any {
		list := paged{}
		for _, remark := range slices.Backward(s.find(r.number("n"), arePulls).remarks) {
			note := map[string]any{"id": remark.id, "body": remark.text, "author": labUser(remark.author), "created_at": remark.at, "system": remark.isLabel}
			if list = append(list, note); remark.path != "" {
				note["position"] = map[string]any{"new_path": remark.path, "new_line": remark.line}
			}
		}
		return list
	})
	s.route("GET "+path+"/{n}/resource_label_events", func(r request) any {
		list := paged{}
		for _, remark := range s.find(r.number("n"), arePulls).remarks {
			if remark.isLabel {
				list = append(list, map[string]any{
					"id": remark.id, "user": labUser(remark.author), "created_at": remark.at, "action": "add", "label": map[string]any{"name": remark.text},
				})
			}
		}
		return list
	})
	s.route("POST "+path+"/{n}/notes", func(r request) any {
		return map[string]any{"id": s.add(s.find(r.number("n"), arePulls), remark{author: Crew, text: r.text("body")}).id}
	})
	s.route("PUT "+path+"/{n}/notes/{id}", func(r request) any {
		s.edit(r.number("id"), r.text("body"))
		return r.body
	})
}
