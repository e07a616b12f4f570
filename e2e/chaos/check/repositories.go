package check

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

const passingContent = "ok\n"

// mergedAs finds the commit in a landing's summary.
var mergedAs = regexp.MustCompile(`Merged into (\S+) as ([0-9a-f]+)`)

// checkRepositories compares what git and the forge hold with the plans, and with what the person did.
func (c *checker) checkRepositories() {
	r := &c.Evening.Repositories
	landed := map[string]map[string]string{"": r.Folder}
	for base, commits := range r.Bases {
		landed[base] = c.replay(base, commits)
	}
	for _, plan := range c.Evening.Plans {
		c.checkLanded(plan, landed)
	}
	c.checkPerson(landed)
	if r.Damage != "" {
		c.fail(HarmedWork, "the repository is damaged: %s", r.Damage)
	}
}

// replay returns a base's files. It requires that each commit changes something, and that the check passes at each
// commit that a landing moved the base to.
func (c *checker) replay(base string, commits []history.Commit) map[string]string {
	var tips []string
	for _, t := range c.Evening.Tasks {
		for _, e := range t.Executions {
			if match := mergedAs.FindStringSubmatch(e.Summary); match != nil && match[1] == base {
				tips = append(tips, match[2])
			}
		}
	}
	files := map[string]string{}
	for i, commit := range commits {
		if len(commit.Wrote) == 0 {
			c.fail(DoubledLanding, "%s on %s brings nothing that was not there", commit.Hash, base)
		}
		maps.Copy(files, commit.Wrote)
		isTip := func(short string) bool { return strings.HasPrefix(commit.Hash, short) }
		if slices.ContainsFunc(tips, isTip) || i == len(commits)-1 {
			for path, content := range files {
				if strings.HasPrefix(path, "work/") && content != passingContent {
					c.fail(FalsePass, "%s was moved to %s, where %s is %q", base, commit.Hash, path, content)
				}
			}
		}
		tips = slices.DeleteFunc(tips, isTip)
	}
	for _, tip := range tips {
		c.fail(LostLanding, "a landing moved %s to %s, which it does not have", base, tip)
	}
	return files
}

// checkLanded requires that a plan's files are on its base and on no other.
func (c *checker) checkLanded(plan *history.Plan, landed map[string]map[string]string) {
	for _, name := range plan.Files {
		for base, files := range landed {
			content, isThere := files["work/"+name]
			switch isDue := base == plan.Base && !plan.IsRuined; {
			case isDue && plan.IsDone && content != passingContent:
				c.fail(LostLanding, "%s is done, and %q has %q in %s", plan.Title, base, content, name)
			case isThere && plan.IsRuined:
				c.fail(FalsePass, "%q has %s, although the checks of %s fail", base, name, plan.Title)
			case isThere && !isDue && (base != "" || plan.Base != history.LocalBase):
				c.fail(PhantomWrite, "%q has %s, which was meant for %q", base, name, plan.Base)
			}
		}
	}
	opened := 0
	for _, title := range c.Evening.Repositories.PullRequests {
		opened += one(title == plan.Title)
	}
	if want := one(plan.HasPullRequest); opened > want || opened < want && plan.IsDone {
		c.fail(lostOrDoubled(opened+1-want, LostLanding, DoubledLanding), "%s has %d pull requests", plan.Title, opened)
	}
}

// checkPerson requires that all which the person wrote, staged and committed is still so, and that the folder has what was
// landed on its branch.
func (c *checker) checkPerson(landed map[string]map[string]string) {
	person, r, local := c.Evening.Person, &c.Evening.Repositories, landed[history.LocalBase]
	for name, content := range person.Files {
		if r.Folder[name] != content {
			c.fail(HarmedWork, "the person wrote %d bytes in %s, and it has %d other ones", len(content), name, len(r.Folder[name]))
		}
	}
	for _, name := range slices.Concat(person.Staged, slices.Collect(maps.Keys(local))) {
		if _, isInFolder := r.Folder[name]; !isInFolder || !slices.Contains(r.Index, name) {
			c.fail(HarmedWork, "%s was staged or landed, and is gone from the folder or its index", name)
		} else if _, isEdited := person.Files[name]; slices.Contains(r.Unstaged, name) && (!isEdited || slices.Contains(person.Staged, name)) {
			c.fail(HarmedWork, "%s was staged or landed, and the index has other content", name)
		}
	}
	for _, name := range person.Committed {
		if local[name] != person.Files[name] {
			c.fail(HarmedWork, "the person's commit of %s is gone", name)
		}
	}
	for _, hash := range r.Leaks {
		c.fail(HarmedWork, "%s has something that the person did not commit", hash)
	}
}
