package lambda

import (
	"archive/zip"
	"bytes"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"updraft/providers/internal/kit"
)

// codeDigest is the path under which a change of the code is drift.
const codeDigest = "Code.CodeSha256"

type functionCode struct {
	S3Bucket        string
	S3Key           string
	S3ObjectVersion string
	SourceKMSKeyArn string
	ImageURI        string `cfn:"ImageUri"`
	ZipFile         string `sdk:"-"`
}

// responders are the modules by which inline code answers as a custom resource. CloudFormation adds its own.
//
//go:embed inline
var responders embed.FS

// inlineFiles names the file that holds inline code, and the responder module that goes with it. CloudFormation
// takes inline code for two languages.
func inlineFiles(runtime string) (source, responder string) {
	switch {
	case strings.HasPrefix(runtime, "nodejs"):
		return "index.js", "cfn-response.js"
	case strings.HasPrefix(runtime, "python"):
		return "index.py", "cfnresponse.py"
	}
	return "", ""
}

func (code functionCode) validate(runtime string) error {
	sources := 0
	for _, source := range []string{code.S3Bucket + code.S3Key + code.S3ObjectVersion, code.ImageURI, code.ZipFile} {
		if source != "" {
			sources++
		}
	}
	if sources != 1 || code.ImageURI+code.ZipFile == "" && (code.S3Bucket == "" || code.S3Key == "") {
		return errors.New("give Code exactly one of ZipFile, ImageUri, and S3Bucket with S3Key")
	}
	if source, _ := inlineFiles(runtime); code.ZipFile != "" && source == "" {
		return errors.New("inline Code.ZipFile needs a Node.js or Python runtime: put other code in S3")
	}
	return nil
}

// archive packs inline code, or returns nil if there is none. The same code gives the same bytes, and so the
// same CodeSha256.
func (code functionCode) archive(runtime string) ([]byte, error) {
	if code.ZipFile == "" {
		return nil, nil
	}
	source, responder := inlineFiles(runtime)
	files := map[string][]byte{source: []byte(code.ZipFile)}
	if module, _, _ := strings.Cut(responder, "."); strings.Contains(code.ZipFile, module) {
		text, err := responders.ReadFile("inline/" + responder)
		if err != nil {
			return nil, kit.Failf("pack the inline code: %w", err)
		}
		files[responder] = text
		if module == "cfn-response" { // It is required both as a package and as ./cfn-response.
			files["node_modules/"+module+"/index.js"] = text
		}
	}
	packed, err := zipFiles(files)
	if err != nil {
		return nil, kit.Failf("pack the inline code: %w", err)
	}
	return packed, nil
}

func zipFiles(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range kit.Keys(files) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(files[name])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

func putFunctionCode(c *functionCall) error {
	// A new runtime matters to inline code alone, whose file is named for the language.
	if !c.Changed("Code", "Architectures") && c.Props.Code.ZipFile == "" {
		c.Settled()
		return nil
	}
	input := kit.To[*lambda.UpdateFunctionCodeInput](c.Props)
	kit.Mirror(input, c.Props.Code)
	var err error
	if input.ZipFile, err = c.Props.Code.archive(c.Props.Runtime); err != nil {
		return err
	}
	if len(input.Architectures) == 0 {
		input.Architectures = nil
	}
	out, err := c.Client.UpdateFunctionCode(c.Ctx, input)
	if err == nil {
		c.Digest(codeDigest, out.CodeSha256)
		settleFunction(c, out)
	}
	return err
}
