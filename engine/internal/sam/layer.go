package sam

import "strings"

const layerShape = `CompatibleArchitectures:list CompatibleRuntimes:list ContentUri:string|map! Description:string LayerName:string
	LicenseInfo:string PublishLambdaVersion:bool RetentionPolicy:string`

// expandLayer generates a layer version whose id changes with its properties, so that the old version can be kept.
func expandLayer(r *resource) {
	f := r.properties.filled("LayerName", "Description", "LicenseInfo", "RetentionPolicy")
	checkArchitectures(f, "CompatibleArchitectures")
	subject := r.top().pick("Type Condition DependsOn")
	subject["Properties"] = compact(copyOf(f.m))
	id := hashed(r.id, object{r.id: subject})
	r.renamed[r.id] = id

	properties := f.pick("CompatibleArchitectures CompatibleRuntimes Description LicenseInfo")
	properties["LayerName"] = firstSet(f.get("LayerName"), r.id)
	properties["Content"] = f.s3Location("ContentUri", "S3Bucket", "S3Key", "S3ObjectVersion")
	policy := map[string]string{"retain": "Retain", "delete": "Delete"}[strings.ToLower(f.text("RetentionPolicy"))]
	if policy == "" && f.has("RetentionPolicy") {
		f.fail("RetentionPolicy", "must be Retain or Delete; write it out, or Ref a parameter that holds one of them")
	}
	r.addMain(id, "AWS::Lambda::LayerVersion", properties)["DeletionPolicy"] = firstSet(policy, r.attributes["DeletionPolicy"], "Retain")
}
