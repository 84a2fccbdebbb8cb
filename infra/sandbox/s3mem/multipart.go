package s3mem

import (
	"crypto/md5"
	"encoding/xml"
	"net/http"
	"strconv"
	"strings"
)

const (
	minPart  = 5 << 20
	maxParts = 10000
)

type upload struct {
	bucket *bucket
	key    string
	header http.Header
	parts  map[int][]byte
}

func (c *call) startUpload() *apiError {
	header, err := c.storedHeader()
	if err != nil {
		return err
	}
	c.mu.Lock()
	id := c.nextID()
	c.uploads[id] = &upload{c.bucket, c.key, header, map[int][]byte{}}
	c.mu.Unlock()
	return c.reply(http.StatusOK, struct {
		XMLName               xml.Name `xml:"InitiateMultipartUploadResult"`
		Bucket, Key, UploadId string
	}{Bucket: c.bucket.name, Key: c.key, UploadId: id})
}

func (c *call) continueUpload() *apiError {
	id := c.query.Get("uploadId")
	c.mu.Lock()
	u := c.uploads[id]
	c.mu.Unlock()
	if u == nil || u.bucket != c.bucket || u.key != c.key {
		return refuse(http.StatusNotFound, "NoSuchUpload", "The specified upload does not exist.")
	}
	switch c.method {
	case http.MethodPut:
		return c.putPart(u)
	case http.MethodPost:
		if err := c.complete(u); err != nil {
			return err
		}
	default:
		c.w.WriteHeader(http.StatusNoContent)
	}
	c.mu.Lock()
	delete(c.uploads, id)
	c.mu.Unlock()
	return nil
}

func (c *call) putPart(u *upload) *apiError {
	n, _ := strconv.Atoi(c.query.Get("partNumber"))
	if n < 1 || n > maxParts {
		return refuse(http.StatusBadRequest, "InvalidArgument", "Part number must be an integer between 1 and 10000, inclusive")
	}
	c.mu.Lock()
	u.parts[n] = c.body
	c.mu.Unlock()
	c.w.Header().Set("ETag", quoted(etagOf(c.body)))
	if c.checksum[0] != "" {
		c.w.Header().Set(c.checksum[0], c.checksum[1])
	}
	return nil
}

func (c *call) complete(u *upload) *apiError {
	var in struct {
		Part []struct {
			PartNumber int
			ETag       string
		}
	}
	if xml.Unmarshal(c.body, &in) != nil || len(in.Part) == 0 {
		return malformedXML()
	}
	o := &Object{header: u.header}
	var sums []byte
	for i, p := range in.Part {
		c.mu.Lock()
		part, ok := u.parts[p.PartNumber]
		c.mu.Unlock()
		switch {
		case !ok || etagOf(part) != strings.Trim(p.ETag, `"`):
			return refuse(http.StatusBadRequest, "InvalidPart", "One or more of the specified parts could not be found.")
		case i > 0 && p.PartNumber <= in.Part[i-1].PartNumber:
			return refuse(http.StatusBadRequest, "InvalidPartOrder", "The list of parts was not in ascending order.")
		case i < len(in.Part)-1 && len(part) < minPart:
			return refuse(http.StatusBadRequest, "EntityTooSmall", "Your proposed upload is smaller than the minimum allowed size")
		}
		sum := md5.Sum(part)
		o.Body, sums = append(o.Body, part...), append(sums, sum[:]...)
	}
	o.ETag = etagOf(sums) + "-" + strconv.Itoa(len(in.Part))
	if err := c.commit(o, "CompleteMultipartUpload"); err != nil {
		return err
	}
	return c.reply(http.StatusOK, struct {
		XMLName           xml.Name `xml:"CompleteMultipartUploadResult"`
		Bucket, Key, ETag string
	}{Bucket: c.bucket.name, Key: c.key, ETag: quoted(o.ETag)})
}
