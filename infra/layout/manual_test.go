package layout

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// read returns the files under the folders whose names have the extension, apart from tests.
func read(t *testing.T, extension string, folders ...string) map[string]string {
	t.Helper()
	files, repository := map[string]string{}, os.DirFS(root)
	for _, folder := range folders {
		require.NoError(t, fs.WalkDir(repository, folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, extension) || strings.HasSuffix(name, "_test.go") {
				return err
			}
			body, err := fs.ReadFile(repository, name)
			files[name] = string(body)
			return err
		}))
	}
	return files
}

func TestTheManualListsEveryCodeAndNoOther(t *testing.T) {
	source := strings.Join(slices.Collect(maps.Values(read(t, ".go", "events", "engine", "functions", "cmd"))), "\n")
	page := read(t, ".md", "docs")["docs/errors.md"]
	// Variables of the environment, and AWS's own statuses, look like codes.
	other := regexp.MustCompile(`^(AWS_|UPDRAFT_|NO_COLOR$|CDK_DOCKER$|NON_PROVISIONABLE$)|_(COMPLETE|IN_PROGRESS)$`)
	for _, match := range regexp.MustCompile(`"([A-Z]+(?:_[A-Z]+)+)"`).FindAllStringSubmatch(source, -1) {
		assert.True(t, other.MatchString(match[1]) || strings.Contains(page, "`"+match[1]+"`"), "docs/errors.md lacks %s", match[1])
	}
	for _, match := range regexp.MustCompile("`([A-Z_]+)`").FindAllStringSubmatch(page, -1) {
		assert.True(t, strings.Contains(source, `"`+match[1]+`"`), "docs/errors.md has %s, which nothing gives", match[1])
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := read(t, ".md", "README.md", "docs", "examples")
	for name, page := range pages {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(page, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			_, err := fs.Stat(os.DirFS(root), target)
			if assert.NoError(t, err, name) && link[2] != "" {
				assert.Contains(t, anchors(pages[target]), link[2], "%s links to %s", name, target)
			}
		}
		if strings.HasPrefix(name, "docs/") {
			assert.True(t, strings.Contains(pages["README.md"], "]("+name+")"), "the README does not list %s", name)
		}
	}
}

func anchors(page string) (found []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		found = append(found, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return found
}
