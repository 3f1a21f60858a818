package harness

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/skill"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// UserSkills returns the user's own skills that are enabled.
func UserSkills(c config.Config) skill.Set {
	return enabled(Options{}.skills(c, project{}))
}

// Skills returns every skill that is found from dir, enabled or not.
func Skills(user config.Config, dir string, notice func(string)) ([]skill.Skill, error) {
	p, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer p.close()
	o := Options{Config: user, Host: noticing(notice)}
	settings, err := o.settingsIn(p)
	if err != nil {
		return nil, err
	}
	return o.skills(settings, p), nil
}

// SkillMounts lets the commands that run in dir, the user's own folder, read the user's skills and so run their scripts.
func SkillMounts(c config.Config, dir string) (mounts []sandbox.Mount) {
	for _, folder := range c.SkillFolders() {
		if mountable(folder, RepositoryRoot(dir)) {
			mounts = append(mounts, sandbox.Mount{Source: folder, Target: folder})
		}
	}
	return mounts
}

// mountable reports whether a folder exists, and neither holds the project nor lies in it.
func mountable(folder, project string) bool {
	within := func(outer, inner string) bool {
		below, err := filepath.Rel(outer, inner)
		return err == nil && filepath.IsLocal(below)
	}
	info, err := os.Stat(folder)
	return err == nil && info.IsDir() && !within(project, folder) && !within(folder, project)
}

func (o Options) skills(settings config.Config, p project) []skill.Skill {
	var folders []skill.Folder
	for _, dir := range settings.SkillFolders() {
		f := skill.Folder{Files: os.DirFS(filepath.Dir(dir)), Dir: filepath.Base(dir), Scope: "user"}
		if p.root != "" && mountable(dir, p.root) {
			f.Shown = dir
		}
		folders = append(folders, f)
	}
	for _, folder := range p.folders {
		for _, dir := range skill.ProjectFolders {
			dir = path.Join(folder, dir)
			folders = append(folders, skill.Folder{Files: p.files, Dir: dir, Shown: path.Join(p.shown, dir), Scope: "project"})
		}
	}
	for _, f := range o.Skills {
		f.Scope = "task"
		folders = append(folders, f)
	}
	for i := range folders {
		folders[i].Mask = o.Mask
	}
	skills, problems := skill.Find(folders)
	for _, err := range problems {
		o.notice(err.Error())
	}
	for i, s := range skills {
		on, set := settings.Skills.Enable[s.Name]
		skills[i].Disabled = set && !on
	}
	return skills
}

func enabled(skills []skill.Skill) skill.Set {
	return slices.DeleteFunc(skills, func(s skill.Skill) bool { return s.Disabled })
}
