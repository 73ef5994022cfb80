#include "translator/run/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <sstream>

#include "hdfg/diagnostic.h"
#include "hdfg/io/files.h"

namespace hdfg {
namespace {

pid_t spawn(std::vector<std::string> words,
            const std::function<void(posix_spawn_file_actions_t*)>& redirect) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  redirect(&actions);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error({}, "cannot run '{}': {}", words[0], std::strerror(failure));
  return child;
}

/// Says whether it succeeded.
bool wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace

TemporaryFolder::TemporaryFolder() : on_interruption_([this] { remove(); }) {
  const auto held = hold_interruptions();
  std::error_code error;
  std::string pattern = (std::filesystem::temp_directory_path(error) / "hdfg-XXXXXX").string();
  if (error || mkdtemp(pattern.data()) == nullptr) {
    throw Error({}, "cannot make a temporary folder: {}; set TMPDIR to a folder that can be written",
                error ? error.message() : std::strerror(errno));
  }
  path_ = std::filesystem::absolute(pattern);
}

TemporaryFolder::~TemporaryFolder() { remove(); }

void TemporaryFolder::remove() const {
  const auto held = hold_interruptions();
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ProcessResult run_process(const std::vector<std::string>& words) {
  const TemporaryFolder folder;
  const std::string log = folder / "output";
  auto held = hold_interruptions();
  const pid_t child = spawn(words, [&](posix_spawn_file_actions_t* actions) {
    posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
  });
  const OnInterruption stop([child] { kill(child, SIGTERM); });
  held.unlock();
  const bool succeeded = wait_for(child);
  return {succeeded, read_file(log)};
}

ChildProcess::ChildProcess(const std::vector<std::string>& words, bool answers_by_printing) {
  const auto held = hold_interruptions();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error({}, "cannot run '{}': {}", words[0], std::strerror(errno));
  try {
    id_ = spawn(words, [&](posix_spawn_file_actions_t* actions) {
      posix_spawn_file_actions_adddup2(actions, ends[1], STDIN_FILENO);
      posix_spawn_file_actions_adddup2(actions, answers_by_printing ? ends[1] : STDERR_FILENO, STDOUT_FILENO);
    });
  } catch (const Error&) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
  socket_ = ends[0];
  on_interruption_.emplace([child = id_] { kill(child, SIGTERM); });
}

ChildProcess::~ChildProcess() {
  close(socket_);
  wait_for(id_);
}

std::optional<std::string> ChildProcess::ask(const std::string& line) const {
  const std::string request = line + '\n';
  for (size_t sent = 0; sent < request.size();) {
    const ssize_t count = send(socket_, &request[sent], request.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return std::nullopt;
    sent += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  std::string reply;
  for (std::array<char, 4096> chunk{}; !reply.ends_with('\n');) {
    const ssize_t count = recv(socket_, chunk.data(), chunk.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    reply.append(chunk.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
  reply.pop_back();
  return reply;
}

std::vector<std::string> command_in(const char* variable, const std::string& usual) {
  const char* const value = std::getenv(variable);
  std::istringstream text(value != nullptr ? value : "");
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  return words.empty() ? std::vector{usual} : words;
}

std::vector<std::string> cpp_compiler() { return command_in("CXX", "c++"); }

}  // namespace hdfg
