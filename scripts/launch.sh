# shellcheck shell=bash
# How Dovetail's jars are started. Sourced by the launcher of a checkout and by that of the archive
# and the wheel.

# Prints nothing and never fails: Dovetail runs without the archive, only slower to start.
# Usage: archive_classes JDK JAR_FOLDER CLASS_ARCHIVE EXAMPLES_FOLDER
archive_classes() {
  local jdk=$1 jars=$2 archive=$3 examples=$4 scratch
  scratch=$(mktemp -d "$archive.XXXXXX" 2>/dev/null) || return 0
  # Renamed into place, so that a command that starts meanwhile never maps half a file.
  if "$jdk/bin/java" "${shared_java_options[@]}" -XX:ArchiveClassesAtExit="$scratch/classes.jsa" \
    -XX:+UseParallelGC -XX:TieredStopAtLevel=1 -cp "$jars/*" "$main_class" \
    optimize "$examples/scan-32.hlo.gz" --effort quick -o "$scratch/trial.pb" --json \
    </dev/null >/dev/null 2>&1; then
    mv "$scratch/classes.jsa" "$archive" 2>/dev/null || true
  fi
  rm -rf "$scratch"
}

# Replaces this process with Dovetail.
# Usage: launch JDK JAR_FOLDER CLASS_ARCHIVE ARGUMENT...
launch() {
  local jdk=$1 jars=$2 archive=$3 previous='' argument user_options
  shift 3
  # A run of a few seconds ends before the optimizing compiler repays the core that it takes.
  local compiler_level=1 heap=(-XX:+UseParallelGC -XX:InitialRAMPercentage=5)
  local small_heap=(-XX:+UseSerialGC -Xms64m) sharing=() last=()
  case ${1:-} in
  run | measure) compiler_level=4 ;;
  serve)
    # It lives beside a training job, and its standard output carries nothing but answers.
    heap=("${small_heap[@]}")
    # From a smaller start, collections take a tenth of an optimization. A user's limit may be less.
    [[ ${DOVETAIL_JAVA_OPTS:-} = *-X* ]] || heap=(-XX:+UseSerialGC -Xms512m -XX:NewRatio=1)
    last=(-Xlog:all=off:stdout -XX:+DisplayVMOutputToStderr)
    ;;
  esac
  for argument in "$@"; do
    if [ "$argument" = --effort=high ] || [ "$previous $argument" = '--effort high' ]; then
      compiler_level=4
    elif [ "$argument" = --mpi ]; then
      # Several ranks share a host's cores and memory.
      heap=("${small_heap[@]}")
      # UCX otherwise takes over SIGSEGV, which Java needs for null checks, and SIGHUP.
      export UCX_ERROR_SIGNALS=${UCX_ERROR_SIGNALS-} UCX_DEBUG_SIGNO=${UCX_DEBUG_SIGNO-0}
    fi
    previous=$argument
  done
  # Given a class archive that is missing, Java would do without its own as well.
  [ ! -r "$archive" ] || sharing=(-XX:SharedArchiveFile="$archive")
  read -r -a user_options <<<"${DOVETAIL_JAVA_OPTS:-}"
  exec "$jdk/bin/java" "${shared_java_options[@]}" ${sharing[@]+"${sharing[@]}"} \
    "${heap[@]}" -XX:TieredStopAtLevel="$compiler_level" ${user_options[@]+"${user_options[@]}"} \
    ${last[@]+"${last[@]}"} -cp "$jars/*" "$main_class" "$@"
}

main_class=dev.dovetail.cli.Main
# Java drops a class archive that was made under other native access or another pointer size, which
# follows the heap limit. Direct memory has no option here: its limit defaults to the heap's.
shared_java_options=(--enable-native-access=ALL-UNNAMED -XX:MaxRAMPercentage=60 -XX:-UsePerfData
  -Xlog:disable)
