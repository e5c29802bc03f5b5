# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Runs Compose in the repository's root, where it finds compose.yaml, and any .env or compose.override.yaml.
compose() (
  cd "$root" || exit
  if docker compose version >/dev/null 2>&1; then
    exec docker compose "$@"
  fi
  exec docker-compose "$@"
)

# Keeps standard input as PRIVATE/access/access.json. A container that mounts PRIVATE/access can read the file as any
# user, while PRIVATE shuts out the other users of this machine.
keep_access_file() {
  local private=$1
  install -d -m 700 "$private"
  install -d -m 755 "$private/access"
  cat >"$private/next.json"
  chmod 644 "$private/next.json"
  mv "$private/next.json" "$private/access/access.json"
}

# back_up FOLDER copies the coordinator's state to that new folder, by way of a volume that lasts only for the call.
back_up() (
  local out=${1%/} container=swarmsift-backup-$$
  if [[ -e $out ]]; then
    echo "error: $out exists; name a new folder" >&2
    exit 2
  fi
  trap 'docker rm --force --volumes "$container" >/dev/null' EXIT
  compose run -T --no-deps --name "$container" --volume /scratch coordinator backup --out /scratch/backup \
    </dev/null >/dev/null
  mkdir -p "$(dirname "$out")"
  install -d -m 700 "$out.incomplete-$$"
  docker cp "$container:/scratch/backup" - | tar --extract --no-same-owner --strip-components 1 --directory "$out.incomplete-$$"
  [[ -z ${SUDO_UID:-} ]] || chown -R "$SUDO_UID:${SUDO_GID:-}" "$out.incomplete-$$"
  mv "$out.incomplete-$$" "$out"
  echo "Copied the cluster's state to $out"
)
