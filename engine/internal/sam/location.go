package sam

import (
	"net/url"
	"strings"
)

// s3Location reads a file's place in S3, which is an s3:// address or a map, and returns it under the given names for
// the bucket, the key and the version. It returns nil if there is none.
func (f fields) s3Location(key, bucket, name, version string) object {
	if !f.has(key) {
		return nil
	}
	address, isText := f.get(key).(string)
	if !isText {
		if isCall(f.get(key)) {
			f.fail(key, "cannot be a function; write a map with Bucket and Key, which can")
		}
		return f.open(key, "Bucket! Key! Version").pick("Bucket>" + bucket + " Key>" + name + " Version>" + version)
	}
	rest, inS3 := strings.CutPrefix(address, "s3://")
	rest, query, _ := strings.Cut(rest, "?")
	host, path, _ := strings.Cut(rest, "/")
	path = strings.TrimLeft(path, "/")
	switch {
	case strings.Contains(address, "{{resolve:"):
		f.fail(key, "cannot hold a dynamic reference; write a map with Bucket and Key, which can")
	case !inS3:
		f.fail(key, "is not an s3:// address; deploy with the updraft command or run sam package, which upload local files")
	case host == "" || path == "" || strings.ContainsAny(host, "[]"):
		f.fail(key, "is not a whole address; write s3://bucket/key, with ?versionId=… if you need it")
	}
	out := object{bucket: host, name: path}
	if values, _ := url.ParseQuery(query); len(values["versionId"]) == 1 {
		out[version] = values.Get("versionId")
	}
	return out
}
