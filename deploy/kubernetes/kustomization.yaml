# docs/kubernetes.md says how to make the image and the two files under secrets/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: swarmsift

resources:
  - namespace.yaml
  - coordinator.yaml
  - worker.yaml

labels:
  - pairs:
      app.kubernetes.io/name: swarmsift
    includeSelectors: true

images:
  - name: swarmsift
    newName: registry.example.org/swarmsift
    # A new tag for each build is what makes `apply` restart the pods.
    newTag: "0.2.0"

# Two Secrets, so that workers hold neither the key nor the admin's token.
# Their names end in a hash, so new credentials restart the pods.
secretGenerator:
  - name: credentials
    files: [secrets/credentials.json]
  - name: access
    files: [access.json=secrets/worker.json]
