// Package s3file reads a file in S3 that a property names, for APIs that take only its content.
package s3file

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// Location is an object, or one of its versions.
type Location struct {
	Bucket  string `cfn:",required"`
	Key     string `cfn:",required"`
	Version string
}

// Parse reads s3://bucket/key, which may end in ?versionId=version, as the packaging tools write it.
func Parse(address string) (Location, bool) {
	rest, isS3 := strings.CutPrefix(address, "s3://")
	rest, version, _ := strings.Cut(rest, "?versionId=")
	bucket, key, _ := strings.Cut(rest, "/")
	return Location{bucket, key, version}, isS3 && bucket != "" && key != ""
}

// File is a location with what is expected of it.
type File struct {
	Location
	// Property names it in messages.
	Property string
	// ETag, if set, is the one that it must have.
	ETag string
	// Megabytes is the most that the service takes.
	Megabytes int
}

func (f File) String() string { return fmt.Sprintf("%s s3://%s/%s", f.Property, f.Bucket, f.Key) }

// Read returns the content.
func (f File) Read(o *kit.Operation) ([]byte, error) {
	client := s3.NewFromConfig(o.Config(), func(options *s3.Options) {
		options.UsePathStyle, options.DisableLogOutputChecksumValidationSkipped = options.BaseEndpoint != nil, true
	})
	out, err := client.GetObject(o.Ctx, &s3.GetObjectInput{Bucket: &f.Bucket, Key: &f.Key, VersionId: kit.Optional(f.Version), IfMatch: kit.Optional(f.ETag)})
	switch {
	case kit.IsNotFound(err):
		return nil, kit.Failf("%s does not exist: upload it first", f)
	case kit.Code(err) == "PreconditionFailed":
		return nil, kit.Failf("%s has another ETag than the template gives", f)
	case kit.Code(err) == "PermanentRedirect":
		return nil, kit.Failf("%s is in another region: upload it to a bucket in %s", f, o.Region)
	case err != nil:
		return nil, kit.Reading(err)
	}
	defer out.Body.Close()
	text, err := io.ReadAll(io.LimitReader(out.Body, int64(f.Megabytes)<<20+1))
	switch {
	case err != nil:
		return nil, kit.Errorf(providers.Transient, "read %s: %w", f, err)
	case len(text) > f.Megabytes<<20:
		return nil, kit.Failf("%s is over the limit of %d MB", f, f.Megabytes)
	}
	return text, nil
}

// Text returns the content as UTF-8 without a byte order mark, whichever form of Unicode an editor saved it in.
func (f File) Text(o *kit.Operation) (string, error) {
	content, err := f.Read(o)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(text) {
		return "", kit.Failf("%s is not Unicode text: save it as UTF-8", f)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}
