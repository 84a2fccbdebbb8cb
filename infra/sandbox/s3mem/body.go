package s3mem

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// readBody decodes the body and checks it. With ownChecksum false, an x-amz-checksum header is of something else.
func (c *call) readBody(r *http.Request, ownChecksum bool) *apiError {
	if r.Body == nil || c.method != http.MethodPut && c.method != http.MethodPost {
		return nil
	}
	var err error
	c.body, err = io.ReadAll(r.Body)
	complete := err == nil
	if complete && strings.HasPrefix(c.header.Get("X-Amz-Content-Sha256"), "STREAMING-") {
		c.body, complete = decodeChunked(c.body, c.header)
	}
	if !complete {
		return refuse(http.StatusBadRequest, "IncompleteBody", "The request's body is not as long as it says")
	}
	for name, values := range c.header {
		h := hashFor(name)
		if h == nil || !ownChecksum && name != "Content-Md5" {
			continue
		}
		h.Write(c.body)
		if base64.StdEncoding.EncodeToString(h.Sum(nil)) != values[0] {
			return refuse(http.StatusBadRequest, "BadDigest", "The "+name+" you specified did not match what we received.")
		}
		if name != "Content-Md5" {
			c.checksum = [2]string{name, values[0]}
		}
	}
	return nil
}

func hashFor(header string) hash.Hash {
	switch header {
	case "Content-Md5":
		return md5.New()
	case "X-Amz-Checksum-Crc32":
		return crc32.NewIEEE()
	case "X-Amz-Checksum-Crc32c":
		return crc32.New(crc32.MakeTable(crc32.Castagnoli))
	case "X-Amz-Checksum-Crc64nvme":
		return crc64.New(crc64.MakeTable(0x9a6c9329ac4bc9b5))
	case "X-Amz-Checksum-Sha1":
		return sha1.New()
	case "X-Amz-Checksum-Sha256":
		return sha256.New()
	}
	return nil
}

// decodeChunked undoes aws-chunked encoding, and adds the trailers to header.
func decodeChunked(raw []byte, header http.Header) (body []byte, ok bool) {
	for {
		line, rest, found := bytes.Cut(raw, []byte("\r\n"))
		hex, _, _ := strings.Cut(string(line), ";")
		size, err := strconv.ParseUint(hex, 16, 31)
		if !found || err != nil || int(size) > len(rest) {
			return nil, false
		}
		if raw = rest; size == 0 {
			break
		}
		body = append(body, raw[:size]...)
		raw = bytes.TrimPrefix(raw[size:], []byte("\r\n"))
	}
	for line := range strings.Lines(string(raw)) {
		if name, value, found := strings.Cut(line, ":"); found {
			header.Set(name, strings.TrimSpace(value))
		}
	}
	length := header.Get("X-Amz-Decoded-Content-Length")
	return body, length == "" || length == strconv.Itoa(len(body))
}
