package layout

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// typesSpelled returns the resource types, whole or begun, in the strings of a Go file. Pseudo parameters, such as
// AWS::Region, and parameter types, such as AWS::EC2::VPC::Id, are not resource types.
func typesSpelled(source []byte) []string {
	var found []string
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	name := regexp.MustCompile(`(AWS::\w+|Custom)::[\w:]*`)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		for _, match := range name.FindAllString(text, -1) {
			if strings.Count(match, "::") < 3 {
				found = append(found, match)
			}
		}
	}
	return found
}

func TestTypesSpelled(t *testing.T) {
	source := `x := []string{"AWS::S3::Bucket", "AWS::EC2::", "Custom::", "AWS::StackId", "AWS::EC2::VPC::Id"} // AWS::SQS::Queue`
	assert.Equal(t, []string{"AWS::S3::Bucket", "AWS::EC2::", "Custom::"}, typesSpelled([]byte(source)))
}

func TestThePlannerAndTheGuardsNameNoResourceType(t *testing.T) {
	files := os.DirFS(root)
	for _, folder := range []string{"engine/plan", "engine/route", "engine/step", "functions/internal"} {
		require.NoError(t, fs.WalkDir(files, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := fs.ReadFile(files, path)
			assert.Empty(t, typesSpelled(source), "%s names a resource type: put what it knows in schema, and ask", path)
			return err
		}))
	}
}
